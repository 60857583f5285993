// Templates. What is put into one only ever becomes text or an attribute's value.
import htm from "htm";
import { h } from "preact";

/** @type {(strings: TemplateStringsArray, ...values: any[]) => any} */
export const html = htm.bind(h);

/** @param {...any} names */
export const classes = (...names) => names.filter(Boolean).join(" ");
