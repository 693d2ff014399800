// `npm run package`
import { packageExtension } from '../support/editorPackage';

export function main() {
  console.log(`Install it with: code --install-extension "${packageExtension()}"`);
}
