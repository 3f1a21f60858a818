import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { root } from "./build";

/** Fills in deploy/nginx.conf for a gateway's address, with a new certificate in proxy.crt. */
export async function configureNginx(dir: string, gateway: string): Promise<{ url: string; args: string[] }> {
  const [certificate, key, config] = ["proxy.crt", "proxy.key", "nginx.conf"].map((name) => join(dir, name)) as [
    string,
    string,
    string,
  ];
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=crew -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", certificate], { stdio: "ignore" });

  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(probe.address() as AddressInfo).port}`;
  await once(probe.close(), "close");

  const site = readFileSync(join(root, "deploy/nginx.conf"), "utf8")
    .replace("listen 443", `listen ${address}`)
    .replace("/etc/ssl/crew/fullchain.pem", certificate)
    .replace("/etc/ssl/crew/privkey.pem", key)
    .replaceAll("127.0.0.1:8765", gateway);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${join(dir, kind)};`,
  );
  writeFileSync(
    config,
    `daemon off; pid ${dir}/nginx.pid; error_log stderr notice; events {} http { access_log off; ${temporary.join(" ")}\n${site} }`,
  );
  return { url: `https://${address}`, args: ["-c", config, "-e", "stderr"] };
}
