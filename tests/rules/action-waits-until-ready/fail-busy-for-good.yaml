# fails with: Stuck
url: ${BASE_URL}/index.html
name: A button in a shadow root inside a busy region is not tapped
steps:
  - tap: Jam
  - tap: { text: Stuck, timeout: 600ms }
