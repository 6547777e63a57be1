# fails with: split-bar
url: ${BASE_URL}/index.html
name: A box filled by two links has no point of its own
steps:
  - assertVisible: Listings
  - tap: { id: split-bar, timeout: 600ms }
