import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Link } from "wouter";
import styles from "./Button.module.css";

interface Look {
  variant?: "plain" | "primary" | "quiet" | "danger";
  small?: boolean;
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
}

function attributes(
  { variant = "plain", small, label }: Look,
  className?: string,
): ComponentProps<"a"> & ComponentProps<"button"> {
  return {
    className: clsx(styles.button, styles[variant], small && styles.small, label && styles.square, className),
    ...(label && { "aria-label": label, title: label }),
  };
}

/** A button. While pending it keeps the focus, and ignores clicks. */
export function Button({
  variant,
  small,
  icon: Icon,
  label,
  pending,
  className,
  children,
  onClick,
  ...rest
}: Look & ComponentProps<"button"> & { pending?: boolean }): ReactNode {
  return (
    <button
      type="button"
      data-variant={variant}
      aria-disabled={pending || undefined}
      onClick={pending ? (event) => event.preventDefault() : onClick}
      {...attributes({ variant, small, label }, className)}
      {...rest}
    >
      {pending ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

/** A link that looks like a button: `to` a page of the console, or with an `href` to a file. */
export function ButtonLink({
  variant,
  small,
  icon: Icon,
  label,
  to,
  className,
  children,
  ...rest
}: Look & ComponentProps<"a"> & { to?: string }): ReactNode {
  const link = (
    <a data-button {...attributes({ variant, small, label }, className)} {...rest}>
      {Icon && <Icon />}
      {children}
    </a>
  );
  return to ? (
    <Link to={to} asChild>
      {link}
    </Link>
  ) : (
    link
  );
}
