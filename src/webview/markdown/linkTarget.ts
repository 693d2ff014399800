const POSITION = /(:\d+([:-]\d+)?|#L\d+(C\d+)?(-L?\d+)?)$/;
const WEB_ADDRESS = /^https?:\/\//i;
const DRIVE = /^[a-z]:[\\/]/i;
/** A scheme such as `command:`, another machine's share, or a place in this page. */
const NOT_A_FILE = /:|^[\\/]{2}|^#|^$/;
const FILE_NAME = /^[\p{L}\p{N}_.~@+\-/\\[\]]*\.[a-z][a-z\d]{0,9}$/iu;

function pathOf(target: string): string {
  return target.replace(POSITION, '').replace(DRIVE, '/');
}

/** Only web addresses and local paths become links. */
export function isOpenable(href: string): boolean {
  return WEB_ADDRESS.test(href) || !NOT_A_FILE.test(pathOf(href.replace(/^file:\/\/(\/(?=[a-z]:)|(?=\/))/i, '')));
}

/** `src/cart.ts` and `cart.ts:12` name files. `cart.total` has the same shape as a bare name, so those stay plain. */
export function isFileReference(code: string): boolean {
  const path = pathOf(code);
  return FILE_NAME.test(path) && !NOT_A_FILE.test(path) && (POSITION.test(code) || /[\\/]/.test(path));
}
