// TypeScript's DOM library lacks Trusted Types. The URL is typed as the string that it stands for.
interface Window {
  trustedTypes?: {
    createPolicy<Rules>(name: string, rules: Rules): Rules;
  };
}
