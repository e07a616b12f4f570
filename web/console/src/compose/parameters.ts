import type { ParameterInput } from "../api/generated";

/** Writes each parameter on a line. A default that a line could not hold, or that begins with a quote, is written as JSON. */
export function linesOf(parameters: ParameterInput[]): string {
  const written = (value: string): string => (/^"|[\r\n]/.test(value) ? JSON.stringify(value) : value);
  return parameters.map((p) => (typeof p.default === "string" ? `${p.name}=${written(p.default)}` : p.name)).join("\n");
}

export function parametersOf(lines: string): ParameterInput[] {
  return lines
    .split("\n")
    .filter((line) => line.trim() !== "")
    .map((line) => {
      const [name = "", ...rest] = line.split("=");
      return { name: name.trim(), default: rest.length > 0 ? unquoted(rest.join("=")) : null };
    });
}

function unquoted(value: string): string {
  try {
    return value.startsWith('"') ? (JSON.parse(value) as string) : value;
  } catch {
    return value;
  }
}
