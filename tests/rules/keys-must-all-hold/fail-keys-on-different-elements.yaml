# fails with: Card accepted
url: ${BASE_URL}/index.html
name: Keys that hold on different elements are no match
steps:
  - assertVisible: Accounts
  - assertVisible: { id: banner, text: Card accepted, timeout: 600ms }
