# fails with: Purge
url: ${BASE_URL}/index.html
name: The innermost match is as disabled as the button around it
steps:
  - assertVisible: Files
  - tap: { text: Purge, timeout: 600ms }
