# fails with: Delete
url: ${BASE_URL}/index.html
name: A disabled whole match does not hand the tap to a partial one
steps:
  - assertVisible: Editor
  - tap: { text: Delete, timeout: 600ms }
