id: qa-agent-demo
name: Checkout
url: ${BASE_URL}/
vars:
  EMAIL: buyer@example.com
interruptions:
  - when: Enable notifications
    do:
      - tap: Not now
steps:
  - tap: Blue mug
  - tap: Add to cart
  - tap: View cart
  - tap: Checkout
  - fill: { label: Email, value: "${EMAIL}" }
  - fill: { label: Address, value: 12 Example Street }
  - tap: Pay
  - tap: { text: Place order, timeout: 2s }
  - assertVisible: Order confirmed
  - screenshot: receipt
