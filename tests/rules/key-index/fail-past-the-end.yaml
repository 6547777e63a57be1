# fails with: Play
url: ${BASE_URL}/index.html
name: An index past the last match does not wrap or clamp
steps:
  - assertVisible: Playlist
  - tap: { text: Play, index: 6, timeout: 600ms }
