/** Describes a mail. Each member that is given must match. */
export interface MailQuery {
  /** The whole address that it was sent to. */
  to?: string;
  /** Text in the sender's name or address, in any letter case. */
  from?: string;
  /** Text in the subject, in any letter case. */
  subject?: string;
  /** Text in the body, in any letter case. */
  body?: string;
  /** Takes only mail that came after the one with this `mark`. By default mail from before the test is not seen. */
  after?: string;
  /** Takes mail of up to this many milliseconds ago, also from before the test. */
  since?: number;
  /** How many milliseconds to wait. The default is 30,000, or 3,000 for `noMail`. */
  wait?: number;
}

/** A mail, decoded. */
export interface Mail {
  from: string;
  to: string[];
  subject: string;
  /** When the sender wrote it and when the server took it, in RFC 3339, if known. */
  date?: string;
  received?: string;
  /** The one-time code, and the link that the mail asks its reader to open, if it has them. */
  code?: string;
  link?: string;
  /** The candidates for those, likeliest first. */
  codes: string[];
  links: { url: string; text: string }[];
  text: string;
  html: string;
  /** The header fields, by names such as `Message-Id`. */
  headers: Partial<Record<string, string[]>>;
  /** For `after`, to get a later mail. */
  mark: string;
}

/** Playwright's storage state. Members that are not named here are kept too. */
export interface StorageState {
  cookies: {
    name: string;
    value: string;
    domain: string;
    path: string;
    expires: number;
    httpOnly: boolean;
    secure: boolean;
    sameSite: "Strict" | "Lax" | "None";
  }[];
  origins: { origin: string; localStorage: { name: string; value: string }[] }[];
}

/** How to make a login, and how to tell whether it still works. */
export interface LoginSteps {
  /** Signs in from nothing, and returns the state that results. */
  signIn: () => Promise<StorageState>;
  /** Asks the site whether the state is signed in. Throwing means that it cannot tell, and causes no sign-in. */
  check: (state: StorageState) => Promise<boolean>;
}

/**
 * Gives one test its addresses, mail, secrets and logins. A call that cannot do its job rejects with the
 * reason. Under `latchkey run`, all that it hands out is masked in the output and in the cleaned files.
 */
export interface Latchkey {
  /** Returns a new address that reaches the mailbox. */
  address(): Promise<string>;
  /** Waits for the next mail to the address that holds a code, and returns the code. None is given twice. */
  code(address: string): Promise<string>;
  /** Waits for the next mail to the address that asks to open a link, and returns the link. None is given twice. */
  link(address: string): Promise<string>;
  /** Waits for the next mail that matches: one whose code and link nobody has been given. */
  mail(query: MailQuery): Promise<Mail>;
  /** Rejects if `mail` would find one within `query.wait`, or if the mailbox cannot be read. */
  noMail(query: MailQuery): Promise<void>;
  /** Returns the text of the variable `LATCHKEY_SECRET_<name>` or, if that is a 2FA key, an unused code. */
  secret(name: string): Promise<string>;
  /** Returns an unused code for a 2FA key that a page has shown, as text or as an `otpauth://` URI. */
  totp(key: string): Promise<string>;
  /** Has the run mask values that the test has made or read off a page, such as an API token. */
  mask(...values: string[]): Promise<void>;
  /** Returns the `host:port` of the fake mail server of `latchkey run --inbox`, for the application to send to. */
  smtpAddr(): Promise<string>;
  /** Returns the named login once it has passed its check. If it has ended, one caller signs in and the others wait. */
  login(name: string, steps: LoginSteps): Promise<StorageState>;
  /** Replaces the named login with a later state of it, for a site that rotates its tokens. */
  saveLogin(name: string, state: StorageState): Promise<void>;
}
