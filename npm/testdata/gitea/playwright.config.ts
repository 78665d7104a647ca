import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  workers: 3,
  fullyParallel: true,
  reporter: [
    ["list"],
    ["line"],
    ["dot"],
    ["github"],
    ["html", { open: "never" }],
    ["blob"],
    ["json", { outputFile: "test-results/report.json" }],
    ["junit", { outputFile: "junit.xml" }],
  ],
  use: {
    baseURL: process.env.GITEA_URL,
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic"],
    },
  },
});
