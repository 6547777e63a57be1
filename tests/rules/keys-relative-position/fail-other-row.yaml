# fails with: Pick
url: ${BASE_URL}/index.html
name: leftOf needs the two to share a row
steps:
  - assertVisible: Seating
  - tap: { text: Pick, leftOf: Exit, timeout: 600ms }
