# fails with: Quarterly figures
url: ${BASE_URL}/index.html
name: What was typed is not text on the page
steps:
  - fill: { label: Subject, value: Quarterly figures }
  - assertVisible: { text: Quarterly figures, timeout: 600ms }
