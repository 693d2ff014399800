import type { VNode } from 'preact';
import { IconButton } from '../../../controls/button';
import { Icon } from '../../../controls/icon';
import { attaching, images, setImages } from '../../state/images';

export function AttachedImages(): VNode | null {
  const paths = images.value;
  if (paths.length === 0 && !attaching.value) return null;
  return (
    <div class="chips">
      {paths.map((path, index) => (
        <span key={path} class="chip">
          <Icon name="file-media" />
          Image {index + 1}
          <IconButton
            icon="close"
            label={`Remove image ${index + 1}`}
            onClick={() => setImages(paths.toSpliced(index, 1))}
          />
        </span>
      ))}
      {attaching.value && (
        <span class="chip" role="status">
          <Icon name="loading" />
          Attaching…
        </span>
      )}
    </div>
  );
}
