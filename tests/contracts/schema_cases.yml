# Every spelling of a case is the same type, and no two cases are. Each is the schema of one field.
types:
  string:
    - {type: string}
    - {type: [string]}
    - {$ref: "#/$defs/Text"}
    - {$ref: "#text"}
    - {$ref: "parts/text.yml"}
    - {$ref: "parts/all.json#/a~1b"}
    - {allOf: [{type: [string, integer]}, {$ref: "#/$defs/Text"}]}
    - {type: string, minLength: 0}
  string?:
    - {type: [string, "null"]}
    - {type: string, nullable: true}
    - {anyOf: [{$ref: "#/$defs/Text"}, {type: "null"}]}
    - {nullable: true, allOf: [{$ref: "#/$defs/Text"}]}
  string length=5:
    - {$ref: "#/$defs/Text", maxLength: 5}
    - {allOf: [{type: string, maxLength: 5}, {maxLength: 9}]}
  string? values=a,b:
    - {enum: [b, a, null]}
    - {oneOf: [{const: a}, {const: b}, {type: "null"}]}
    - {type: [string, "null"], oneOf: [{enum: [a]}, {enum: [b, null]}], nullable: true}
  integer minimum=1 maximum=2147483647:
    - {type: integer, format: int32, minimum: 1}
    - {type: integer, format: int32, exclusiveMinimum: 0}
    - {type: integer, format: int32, minimum: 0, exclusiveMinimum: true}
  float precision=32 unit=kg: [{type: number, format: float, x-unit: kg}, {type: number, format: float, unit: kg}]
  timestamp time zone=UTC: [{type: string, format: date-time, x-timezone: UTC}]
  string format=uuid: [{type: string, format: uuid}]
  union integer|string:
    - {type: [string, integer]}
    - {oneOf: [{type: integer}, {anyOf: [{type: string}]}]}
  map <string>:
    - {type: object, additionalProperties: {type: string}}
    - {additionalProperties: {$ref: "#/$defs/Text"}}
  array <object {0!:string 1:integer}> minItems=1:
    - {prefixItems: [{type: string}, {type: integer}], minItems: 1}
    - {type: array, items: [{type: string}, {type: integer}], minItems: 1}
  object {a!:string b:object {c:string d:integer}}:
    - required: [a]
      properties: {a: {type: string}, b: {properties: {c: {type: string}, d: {type: integer}}}, e: false}
    - allOf:
        - properties: {a: {type: string}, b: {properties: {c: {type: string}}}}
        - {required: [a], properties: {b: {properties: {d: {type: integer}}}, secret: {writeOnly: true}}}
  union object {a:string id:string}|object {b:string id:string}:
    - properties: {id: {type: string}}
      oneOf: [{properties: {a: {type: string}}}, {properties: {b: {type: string}}}]
  any remote=https://example.com/a.json: [{$ref: "https://example.com/a.json"}]

faults:
  "3: `strng` is not a type": "properties:\n  a:\n    type: strng"
  "2: `properties` must be a mapping, not a list": "type: object\nproperties: [a]"
  "2: `a` must be a schema": "properties:\n  a: string"
  "2: `required` must be a list": "type: object\nrequired: a"
  "2: `maxLength` must be a whole number": "type: string\nmaxLength: many"
  "2: the reference `#/x` leads to nothing": "properties:\n  a: {$ref: '#/x'}"
  "1: the reference `x.yml` names a file that does not exist": "$ref: x.yml"
  "1: the reference `#` leads only to itself": "$ref: '#'"
  "1: the schema describes nothing": "$schema: http://json-schema.org/draft-07/schema#"
  "1: `openapi` must be a version 3": "openapi: 4.0.0\npaths: {}"
  "1: it has no `paths`": "openapi: 3.0.3\ninfo: {title: Shop}"
  "2: `paths` must be a mapping, not a list": "openapi: 3.0.3\npaths: [a]"
  "4: `get /a` has no `responses`": "openapi: 3.0.3\npaths:\n  /a:\n    get: {summary: Cut}"
  "4: `responses` is not an HTTP method": "openapi: 3.1.0\npaths:\n  /a:\n    responses: {}"
