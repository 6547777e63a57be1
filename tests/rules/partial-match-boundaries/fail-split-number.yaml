# fails with: 19.99
url: ${BASE_URL}/index.html
name: 19 is not in 19.99
steps:
  - assertVisible: Statement
  - assertVisible: { text: Price 19, timeout: 600ms }
