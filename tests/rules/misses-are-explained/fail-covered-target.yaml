# fails with: We value your privacy
url: ${BASE_URL}/index.html
name: A covered target names its cover
steps:
  - assertVisible: Review
  - tap: { text: Apply coupon, timeout: 600ms }
