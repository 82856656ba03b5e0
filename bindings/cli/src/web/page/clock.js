/** Measures from its making. One of the two clocks stops in sleep, and the other can be set back. */
export class Stopwatch {
  #wall = Date.now();
  #steady = performance.now();

  get elapsed() {
    return Math.max(Date.now() - this.#wall, performance.now() - this.#steady);
  }
}
