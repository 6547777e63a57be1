# fails with: Locked
url: ${BASE_URL}/index.html
name: check fails when the box stays clear
steps:
  - assertVisible: Consent
  - check: { label: Locked, timeout: 600ms }
