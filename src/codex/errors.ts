/** Codex answered, and the answer was no. Nearly all its errors share one code, so they are told apart by message. */
export class RefusedError extends Error {}

/** The request was written and no usable answer came, so it may or may not have taken effect. */
export class NoAnswerError extends Error {}

/** Turns a refusal that matches into null. */
export async function unlessRefused<T>(request: Promise<T>, pattern: RegExp): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof RefusedError && pattern.test(error.message)) return null;
    throw error;
  }
}
