# fails with: Payment received late
url: ${BASE_URL}/index.html
name: exact does not settle for part of a text
steps:
  - assertVisible: History
  - assertVisible: { text: Payment received, exact: true, timeout: 600ms }
