# fails with: Upload failed
url: ${BASE_URL}/index.html
name: An error that follows a timer and a request is not absent
steps:
  - tap: Submit
  - assertNotVisible: { text: Upload failed, timeout: 2s }
