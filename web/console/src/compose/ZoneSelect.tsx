import { type ComponentProps, type ReactNode, useMemo } from "react";
import { zonesWith } from "./zones";

type Props = Omit<ComponentProps<"select">, "onChange"> & { value: string; onChange: (zone: string) => void };

export function ZoneSelect({ value, onChange, ...rest }: Props): ReactNode {
  const zones = useMemo(() => zonesWith(value).map((zone) => <option key={zone}>{zone}</option>), [value]);
  return (
    <select {...rest} value={value} onChange={({ target }) => onChange(target.value)}>
      {zones}
    </select>
  );
}
