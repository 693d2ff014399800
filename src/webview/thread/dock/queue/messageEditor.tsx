import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { OpenEdit } from '../../../../model/messages/draft';
import { Button } from '../../../controls/button';
import { TextBox } from '../../../controls/forms/textBox';
import { cancelEdit, saveEdit, setEdit } from '../../state/messageEdit';

export function MessageEditor({ edit }: { edit: OpenEdit }): VNode {
  const box = useRef<HTMLTextAreaElement>(null);
  // An edit that comes back with its thread must leave the focus in the tree, if that is where it is.
  useLayoutEffect(() => {
    if (document.hasFocus()) box.current?.focus();
  }, []);
  return (
    <div class="message-editor">
      <TextBox
        label="Edited text"
        value={edit.text}
        boxRef={box}
        onText={(text) => setEdit({ ...edit, text })}
        onEnter={() => saveEdit(edit)}
        onEscape={cancelEdit}
      />
      <div class="buttons">
        <Button look="primary" aria-disabled={edit.text.trim() === ''} onClick={() => saveEdit(edit)}>
          Save
        </Button>
        <Button onClick={cancelEdit}>Cancel Edit</Button>
      </div>
    </div>
  );
}
