// Drawing on top of the server's pictures.

export function setAttributes(shape, attributes) {
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

export function addShape(parent, tag, attributes) {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  return parent.appendChild(setAttributes(shape, attributes));
}
