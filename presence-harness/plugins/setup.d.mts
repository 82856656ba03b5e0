/** The first statement of an installed plugin. */
export const SETUP: {
  program: string;
  harness: string;
  store: string | null;
  events: string[];
};
