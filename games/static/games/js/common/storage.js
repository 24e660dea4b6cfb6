// The browser's storage. Where it is blocked or full, what is kept lasts as long as the page.

class Store {
  #unsaved = new Map();

  constructor(area) {
    this.area = area;
  }

  get(key) {
    if (this.#unsaved.has(key)) return this.#unsaved.get(key);
    try {
      return window[this.area].getItem(key);
    } catch {
      return null;
    }
  }

  set(key, text) {
    try {
      window[this.area].setItem(key, text);
      this.#unsaved.delete(key);
    } catch {
      this.#unsaved.set(key, text);
    }
  }

  // Null for what is missing or damaged.
  getJson(key) {
    try {
      return JSON.parse(this.get(key));
    } catch {
      return null;
    }
  }

  isSaved(key) {
    return !this.#unsaved.has(key);
  }
}

export const local = new Store("localStorage");
export const session = new Store("sessionStorage");
