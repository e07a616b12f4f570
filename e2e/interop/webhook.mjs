// Verifies a delivery with the Standard Webhooks library, as it came and then with its body changed.
import { Webhook } from "standardwebhooks";

const [secret, headers, body] = process.argv.slice(2);
for (const payload of [body, body.replace("Audit", "Edited")]) {
  try {
    const { type, data } = new Webhook(secret).verify(payload, JSON.parse(headers));
    console.log(type, data.title);
  } catch (error) {
    console.log(error.message);
  }
}
