# Each case gives the properties of two JSON Schemas, or two whole files, and every change as "risk kind field".
# A word stands for its type, and `name!` is a required property.
reordered keys, values and options:
  old: {a: string, b: {enum: [x, y]}, c: {oneOf: [{type: string}, {type: integer}]}}
  new: {c: {oneOf: [{type: integer}, {type: string}]}, b: {enum: [y, x]}, a: string}
  changes: []
a removed object is one change:
  old: {id: string, address: {properties: {city: string, zip: string}}}
  new: {id: string}
  changes: [high removed address]
added fields break no reader:
  old: {id: string}
  new: {id: string, note: string, total!: number}
  changes: [low added note, low added total]
requiredness and nullability together are one change:
  old: {a!: string, b: string, c: string}
  new: {a: {type: [string, "null"]}, b!: string, c: {type: [string, "null"]}}
  changes: [high required_changed a, high required_changed b, high nullable_changed c]
widths:
  old: &narrow
    a: {type: integer, format: int32}
    b: integer
    c: {type: number, format: float}
    d: {type: string, maxLength: 5}
    e: string
    f: {type: string, enum: [x, y]}
    g: {type: string, minLength: 3}
    h: {type: array, items: {type: integer}}
  new: &wide
    a: {type: integer, format: int64}
    b: number
    c: {type: number, format: double}
    d: {type: string, maxLength: 9}
    e: {type: [string, integer]}
    f: string
    g: {type: string, minLength: 1}
    h: {type: array, items: {type: number}}
  changes: [medium type_widened a, medium type_widened b, medium type_widened c, medium type_widened d,
    medium type_widened e, medium type_widened f, medium type_widened g, medium type_widened h]
the reverse narrows:
  old: *wide
  new: *narrow
  changes: [high type_narrowed a, high type_narrowed b, high type_narrowed c, high type_narrowed d,
    high type_narrowed e, high type_narrowed f, high type_narrowed g, high type_narrowed h]
one bound that narrows outweighs one that widens:
  old: {a: {type: integer, minimum: 0, maximum: 9}}
  new: {a: {type: integer, minimum: 1, maximum: 99}}
  changes: [high type_narrowed a]
an option is exchanged:
  old: {a: {type: [string, integer]}}
  new: {a: {type: [string, boolean]}}
  changes: [high type_narrowed a]
incompatible types:
  old: {a: integer, b: string, c: number}
  new: {a: string, b: {type: array, items: {type: string}}, c: {properties: {c: number, currency: string}}}
  changes: [high type_changed a, high type_changed b, high type_changed c]
enum values:
  old: {a: {enum: [x, y]}, b: {enum: [x]}}
  new: {a: {enum: [x]}, b: {enum: [x, y]}}
  changes: [high enum_value_removed a, medium enum_value_added b]
another format:
  old: {a: {type: string, format: email}}
  new: {a: {type: string, format: uri}}
  changes: [high meaning_changed a]
notes:
  old: {a: {type: string, description: One.}, b: {type: string, description: "Two  words"}, c: string}
  new: {a: {type: string, description: Two.}, b: {type: string, description: "Two words\n"}, c: {type: string, deprecated: true}}
  changes: [low description_changed a, low stability_changed c]
guessed renames:
  old: {customerId: string, amount: {type: number, description: What was paid.}, fax: string}
  new: {total: {type: number, description: What was paid.}, customer_id: string, is_gift: boolean}
  changes: [high renamed amount, high renamed customerId, high removed fax, low added is_gift]
a renamed object is still compared:
  old: {address: {properties: {city: string, street: string, zip: string}}}
  new: {location: {properties: {city: string, street: string, zip: integer}}}
  changes: [high renamed address, high type_changed address.zip]
other descriptions are no rename:
  old: {fax: {type: string, description: A fax number.}}
  new: {tier: {type: string, description: The loyalty level.}}
  changes: [high removed fax, low added tier]
moved into a new object:
  old: {id: string, city: string, address_zip: string}
  new: {id: string, address: {properties: {city: string, zip: integer, country: string}}}
  changes: [high removed address_zip, medium reshaped city, low added address.country, low added address.zip]
flattened:
  old: {address: {properties: {city: string, zip: string}}}
  new: {address_city: string, zip: string}
  changes: [medium reshaped address.city, medium reshaped address.zip]
moved into and out of an object that lasts:
  old: {city: string, address: {properties: {street: string, phone: string}}}
  new: {phone: string, address: {properties: {street: string, city: string}}}
  changes: [medium reshaped address.phone, medium reshaped city]
a removed field is not taken for a namesake that was there before:
  old: {id: string, customer: {properties: {id: string}}}
  new: {customer: {properties: {id: string}}, count: integer}
  changes: [high removed id, low added count]
nor for the like-named field that any new object has:
  old: {id: string, total: number}
  new: {total: number, coupon: {properties: {id: string, percent: number}}}
  changes: [high removed id, low added coupon]
a move outweighs a guess:
  old: {address: {properties: {street: string, phone: string}}}
  new: {phone: string, address: {properties: {street: string, city: string}}}
  changes: [medium reshaped address.phone, low added address.city]
an object becomes an array of it:
  old: {line: {properties: {sku: string, qty: integer}}}
  new: {line: {type: array, items: {properties: {sku: string}}}}
  changes: [high removed line.qty, medium reshaped line]
a change within a tagged option:
  old: {pay: {oneOf: [{properties: {kind: {const: card}, ref: string}}, {properties: {kind: {const: bank}, ref: string, iban: string}}]}}
  new: {pay: {oneOf: [{properties: {kind: {const: bank}, ref: string}}, {properties: {kind: {const: card}, ref: string}}]}}
  changes: [high removed pay.iban]
another remote address:
  old: {a: {$ref: "https://example.com/v1.json"}, b: {$ref: "https://example.com/b.json"}}
  new: {a: {$ref: "https://example.com/v2.json"}, b: {$ref: "https://example.com/b.json"}}
  changes: [high type_changed a]
