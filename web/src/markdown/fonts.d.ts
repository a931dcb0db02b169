declare module "*.woff2" {
  /** Relative to the script that imports it. */
  const address: string;
  export default address;
}
