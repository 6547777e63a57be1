# fails with: Not saved
url: ${BASE_URL}/index.html
name: Saved is not in Not saved
steps:
  - assertVisible: Statement
  - assertVisible: { text: Saved, timeout: 600ms }
