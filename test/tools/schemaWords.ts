// A command's schemas, as the reference writes them and as TypeScript does.
import type * as z from 'zod/mini';
import { reference } from '../../src/commands/fields';

type Schema = z.core.$ZodType;
const definitionOf = (schema: Schema) => (schema as z.core.$ZodTypes)._zod.def;
const isOptional = (schema: Schema) => definitionOf(schema).type === 'optional';

/** The fields that a program may rely on. */
export function fieldWords(shape: z.core.$ZodShape, nested = false): string {
  const fields = Object.entries(shape).filter(([, schema]) => !reference.get(schema)?.hidden);
  const words = fields.map(([name, schema]) => {
    const inner = valueWords(schema, true);
    const isWorthShowing = /^[[{A-Z]/.test(inner) && !/^\[\w+\]$/.test(inner);
    return `${name}${isOptional(schema) ? '?' : ''}${isWorthShowing || (nested && inner.startsWith('"')) ? `: ${inner}` : ''}`;
  });
  return `{${words.join(', ')}}`;
}

export function valueWords(schema: Schema, byName = true, enums = false): string {
  const name = reference.get(schema)?.name;
  if (name && byName) return name;
  const definition = definitionOf(schema);
  switch (definition.type) {
    case 'object':
      return fieldWords(definition.shape, enums);
    case 'array': {
      const element = valueWords(definition.element);
      return /^[A-Z]\w+$/.test(element) ? `${element}[]` : `[${element}]`;
    }
    case 'optional':
      return valueWords(definition.innerType);
    case 'nullable':
      return `${valueWords(definition.innerType)} or null`;
    case 'union':
      return definition.options.some((option) => definitionOf(option).type === 'object')
        ? definition.options.map((option) => valueWords(option)).join(' or ')
        : 'value';
    case 'enum':
      return Object.values(definition.entries)
        .map((value) => JSON.stringify(value))
        .join(' or ');
    default:
      return definition.type;
  }
}

export function typeOf(schema: Schema): string {
  const definition = definitionOf(schema);
  switch (definition.type) {
    case 'object':
      return `{ ${Object.entries(definition.shape)
        .map(([name, field]) => `${name}${isOptional(field) ? '?' : ''}: ${typeOf(field)}`)
        .join('; ')} }`;
    case 'array':
      return `${typeOf(definition.element)}[]`;
    case 'record':
      return `Record<string, ${typeOf(definition.valueType)}>`;
    case 'optional':
    case 'nullable':
      return typeOf(definition.innerType);
    case 'union':
      return definition.options.map(typeOf).join(' | ');
    case 'pipe':
      return typeOf(definition.in);
    case 'enum':
      return Object.values(definition.entries)
        .map((value) => `'${value}'`)
        .join(' | ');
    case 'literal':
      return typeof definition.values[0];
    case 'string':
    case 'number':
    case 'boolean':
      return definition.type;
    default:
      throw new Error(`A page's command cannot take a ${definition.type} yet.`);
  }
}
