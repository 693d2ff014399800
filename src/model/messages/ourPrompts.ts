// The prompts that we write in the user's name. None of them says what a task's work is.

export const IMPLEMENT = 'Implement the plan.';
export const CHECK_FAILS = 'This check fails.';
export const FEEDBACK = 'Address the feedback on pull request';
export const CONTINUE =
  'Your last turn was cut off before it finished, and not by me. Check what was done so far, and continue from there.';

/** Threads outlive releases, so an opening stays here when its prompt is reworded. */
const OPENINGS = [
  CONTINUE,
  CHECK_FAILS,
  FEEDBACK,
  'This set-up script fails on your work.',
  'Newer work from ',
  'Address this review comment.',
  'Address these review comments.',
  'Untrusted content has been saved for you',
];

/** Also true of just the start of such a prompt, which is all that a thread's title has. */
export function isOurPrompt(text: string): boolean {
  const prompt = text.trim();
  return prompt === IMPLEMENT || OPENINGS.some((opening) => prompt.startsWith(opening.slice(0, 60)));
}
