# fails with: Bottom
url: ${BASE_URL}/index.html
name: Text that needs a scroll is not absent
steps:
  - assertVisible: Profile
  - assertNotVisible: { text: Bottom, timeout: 600ms }
