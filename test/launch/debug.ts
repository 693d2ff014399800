// `npm run build:debug`, which F5 runs.
import { buildExtension } from '../support/editorPackage';

export function main() {
  buildExtension('--debug');
}
