# fails with: Quota exceeded
url: ${BASE_URL}/index.html
name: Text in a cross-origin frame that is still loading is not absent
steps:
  - tap: Show partner
  - assertNotVisible: { text: Quota exceeded, timeout: 2s }
