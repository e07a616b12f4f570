/** Returns a signed URL's address on the page's own origin, since the reader may not reach the server by its public URL. */
export function pathOf(signedUrl: string): string {
  const { pathname, search } = new URL(signedUrl);
  return pathname + search;
}
