/** What `skip` throws to leave a test. Its message is the reason. */
export class Skipped extends Error {
  override name = "Skipped";
}
