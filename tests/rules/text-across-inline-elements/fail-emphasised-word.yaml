# fails with: Saved
url: ${BASE_URL}/index.html
name: Bold type does not put Saved in Not saved
steps:
  - assertVisible: Offers
  - assertVisible: { text: Saved, timeout: 600ms }
