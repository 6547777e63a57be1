"use strict";

/**
 * @typedef {{ id: string, name: string, cents: number, about: string }} Product
 * @typedef {{ email: string, address: string }} Buyer
 */

// Release 2 carries the three regressions that the demo finds.
const regressed = document.documentElement.dataset.release === "2";

const SHIPPING_CENTS = 450;

/** @type {Product[]} */
const PRODUCTS = [
  {
    id: "mug",
    name: "Blue mug",
    cents: 1999,
    about: "A deep cobalt glaze over a bare clay foot. Holds 350 ml and is happy in the dishwasher.",
  },
  {
    id: "teapot",
    name: "Sage teapot",
    cents: 4800,
    about: "Four cups, a built-in strainer and a spout that does not drip.",
  },
  {
    id: "vase",
    name: "Clay vase",
    cents: 3250,
    about: "Raw terracotta outside, glazed inside. Just right for a few stems.",
  },
];

/** @type {Map<Product, number>} */
const cart = new Map();
/** @type {Buyer | undefined} */
let buyer;
/** @type {{ email: string, total: string } | undefined} */
let receipt;
let prompted = false;

/**
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function one(root, selector, type) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`No ${type.name} matches ${selector}`);
  return element;
}

/**
 * @param {ParentNode} root
 * @param {string} name
 */
function slot(root, name) {
  return one(root, `[data-slot="${name}"]`, Element);
}

/**
 * Copies a template and fills its slots.
 * @param {string} id
 * @param {Record<string, string | Node | Node[]>} [contents]
 */
function view(id, contents = {}) {
  const copy = document.importNode(one(document, `template#${id}`, HTMLTemplateElement).content, true);
  for (const [name, content] of Object.entries(contents)) {
    slot(copy, name).append(...[content].flat());
  }
  return copy;
}

/**
 * A view that shows a product's picture, name and price.
 * @param {string} id
 * @param {Product} product
 * @param {Record<string, string>} [contents]
 */
function productView(id, product, contents = {}) {
  const copy = view(id, { name: product.name, price: money(product.cents), ...contents });
  slot(copy, "art").classList.add(product.id);
  one(copy, "use", SVGUseElement).setAttribute("href", `#art-${product.id}`);
  return copy;
}

/** @param {number} cents */
function money(cents) {
  return `$${(cents / 100).toFixed(2)}`;
}

function itemCount() {
  return [...cart.values()].reduce((sum, quantity) => sum + quantity, 0);
}

function total() {
  return money([...cart].reduce((sum, [product, quantity]) => sum + product.cents * quantity, SHIPPING_CENTS));
}

function showCount() {
  slot(document, "count").textContent = String(itemCount());
}

function summary() {
  return view("summary", { items: String(itemCount()), shipping: money(SHIPPING_CENTS), total: total() });
}

/** @param {Buyer} details */
function placeOrder({ email }) {
  receipt = { email, total: total() };
  cart.clear();
  location.hash = "#/confirmed";
}

function catalogScreen() {
  const products = PRODUCTS.map((product) => {
    const card = productView("card", product);
    slot(card, "link").setAttribute("href", `#/product/${product.id}`);
    return card;
  });
  return view("catalog", { products });
}

/** @param {Product} product */
function productScreen(product) {
  const page = productView("product", product, { about: product.about });
  const status = slot(page, "status");
  slot(page, "add").addEventListener("click", () => {
    cart.set(product, (cart.get(product) ?? 0) + 1);
    status.textContent = "Added to your cart";
    showCount();
    // Regression: a prompt gets in the buyer's way.
    if (regressed && !prompted) {
      prompted = true;
      one(document, "dialog", HTMLDialogElement).showModal();
    }
  });
  return page;
}

function cartScreen() {
  if (cart.size === 0) return view("empty-cart");
  const lines = [...cart].map(([product, quantity]) => {
    // Regression: the mug's price loses its last digit, here only.
    const cents = regressed && product.id === "mug" ? 1990 : product.cents;
    const line = productView("line", product, { price: money(cents * quantity), quantity: `Quantity ${quantity}` });
    slot(line, "remove").addEventListener("click", () => {
      cart.delete(product);
      render();
    });
    return line;
  });
  return view("cart", { lines, summary: summary() });
}

function checkoutScreen() {
  const page = view("checkout", { summary: summary() });
  const email = one(page, "#email", HTMLInputElement);
  const address = one(page, "#address", HTMLInputElement);
  email.value = buyer?.email ?? "";
  address.value = buyer?.address ?? "";
  slot(page, "form").addEventListener("submit", (event) => {
    event.preventDefault();
    buyer = { email: email.value, address: address.value };
    // Regression: the order goes through unconfirmed.
    if (regressed) placeOrder(buyer);
    else location.hash = "#/confirm";
  });
  return page;
}

/** @param {Buyer} details */
function confirmScreen(details) {
  const page = view("confirm", { ...details, total: total() });
  slot(page, "place").addEventListener("click", () => placeOrder(details), { once: true });
  return page;
}

/** @param {string} route */
function screenAt(route) {
  const product = PRODUCTS.find(({ id }) => route === `#/product/${id}`);
  if (product) return productScreen(product);
  if (route === "#/cart") return cartScreen();
  if (route === "#/checkout" || route === "#/confirm") {
    if (cart.size === 0) return cartScreen();
    return route === "#/confirm" && buyer && !regressed ? confirmScreen(buyer) : checkoutScreen();
  }
  if (route === "#/confirmed" && receipt) return view("confirmed", receipt);
  return catalogScreen();
}

function render() {
  const main = one(document, "main", HTMLElement);
  main.replaceChildren(screenAt(location.hash));
  showCount();

  // No page loads, so the title and the focus have to announce the new screen.
  const heading = one(main, "h1", HTMLHeadingElement);
  document.title = `${heading.textContent} · Little Kiln`;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", render);
render();
