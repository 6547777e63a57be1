# fails with: Export PDF
url: ${BASE_URL}/index.html
name: Two equal buttons fail the step and are listed
steps:
  - assertVisible: Members
  - tap: { text: Export, timeout: 2s }
