import { afterAll, vi } from "vitest";

// One process runs many test files, since starting one and loading the libraries again costs more than most files
// do. Each file still gets our own modules anew, and leaves no stub behind.

vi.resetModules();

afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
