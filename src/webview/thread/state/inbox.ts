import { afterSending, type Draft, NO_DRAFT } from '../../../model/messages/draft';
import { isNew } from '../../../model/thread/newThread';
import { applyPatch } from '../../../model/transcript/turnsPatch';
import { settle } from '../../protocol/calls';
import { host } from '../../protocol/host';
import type { ToPanel } from '../../protocol/messages';
import { rescueAnswers, restoreAnswers } from './answers';
import { chosenPlace, variants } from './attempts';
import { appendToDraft, draft, flushDraft, focusWanted, saveSoon } from './draft';
import { addEarlyKeys, forgetEarlyKeys, takeFocus } from './earlyKeys';
import { endAttach, images, setImages } from './images';
import { rescueEdit, restoreEdit } from './messageEdit';
import { dropRepeatedError, refusal } from './refusal';
import { onImage } from './resultImages';
import { shown } from './shown';
import { forgetDeferred } from './submission';
import { forgetWord, offerFiles, offerSkills } from './suggestions';
import { landsWhenGreen } from './terms';

export function receive(message: ToPanel): void {
  switch (message.type) {
    case 'show':
      show(message);
      break;
    case 'options':
      shown.options.value = message.options;
      break;
    case 'update':
      shown.problem.value = null;
      shown.turns.value = applyPatch(shown.turns.value, message.turns);
      if (message.view) {
        shown.view.value = message.view;
        // A preview says nothing of a turn that begins after it.
        if (message.view.busy) shown.rewind.value = null;
        dropRepeatedError();
        rescueEdit(message.view.messages);
      }
      rescueAnswers();
      break;
    case 'problem':
      shown.problem.value = message.text;
      break;
    case 'result':
      settle(message);
      break;
    case 'attached':
    case 'notAttached':
      endAttach(message);
      break;
    case 'files':
      offerFiles(message.query, message.paths);
      break;
    case 'skills':
      offerSkills(message.skills);
      break;
    case 'draft':
      if (message.threadId === shown.threadId.value) takeDraft(message.changes, true);
      break;
    case 'details':
      shown.details.value = true;
      break;
    case 'tip':
      shown.tip.value = message.text;
      break;
    case 'aside':
      shown.aside.value = message;
      break;
    case 'rewind':
      if (message.threadId !== shown.threadId.value) break;
      shown.rewind.value = message.preview;
      break;
    case 'image':
      onImage.fire(message);
      break;
    case 'reveal':
      shown.reveal.value = message;
      break;
    case 'compose':
      add(message);
      focusWanted.fire('composer');
      break;
    case 'takeFocus':
      takeFocus();
      break;
    case 'earlyKeys':
      addEarlyKeys(message.text, message.enteredAt);
      break;
    case 'attend':
      focusWanted.fire('request');
      break;
  }
}

function takeDraft(changes: Partial<Draft>, typedElsewhere: boolean): void {
  const { text, images: attached, edit, answers, place } = changes;
  if (changes.variants) variants.value = changes.variants;
  if (place !== undefined) chosenPlace.value = place;
  if (place !== undefined && !typedElsewhere) landsWhenGreen.value = false;
  if (text !== undefined) draft.value = text;
  if (attached) images.value = attached;
  if (edit !== undefined) restoreEdit(edit, typedElsewhere);
  if (answers) restoreAnswers(answers, typedElsewhere);
}

function show({ threadId, options, draft: saved, carried }: Extract<ToPanel, { type: 'show' }>): void {
  const rest = carried && {
    text: afterSending(draft.value, carried.text),
    images: images.value.filter((image) => !carried.images.includes(image)),
  };
  if (rest) saveSoon({ text: '', images: [] });
  flushDraft();
  // On the same thread, what is in the box is at least as new as what the host has saved.
  if (threadId !== shown.threadId.value) {
    const attempts = isNew(threadId) ? {} : { variants: [], place: null };
    takeDraft({ ...NO_DRAFT, ...saved, ...attempts }, false);
    shown.aside.value = null;
    shown.rewind.value = null;
    shown.details.value = false;
    offerSkills([]);
    forgetDeferred();
    forgetEarlyKeys();
  }
  shown.threadId.value = threadId;
  shown.options.value = options;
  shown.turns.value = [];
  for (const state of [shown.reveal, shown.problem, shown.error, refusal]) state.value = null;
  forgetWord();
  host.setState({ threadId });
  if (rest) add(rest);
  else {
    shown.view.value = null;
    shown.openedOn.value = threadId;
  }
}

function add(added: { text: string; images?: string[] }): void {
  if (added.images?.length) setImages([...images.value, ...added.images]);
  if (added.text) appendToDraft(added.text);
}
