// The server's decimals for each currency that does not have two. Browsers have their own idea
// (Chromium gives PKR none), which would put every amount out by a factor of 100.

const CURRENCIES_BY_DECIMALS = {
  0: `ADP AFN ALL BIF BYR CLP COP DJF ESP GNF HUF IDR IQD IRR ISK ITL JPY KMF KPW KRW LAK LBP
    LUF MGA MGF MMK MRO PYG RWF SLL SOS STD SYP TMM TRL UGX UYI VND VUV XAF XOF XPF YER ZMK
    ZWD`,
  3: `BHD JOD KWD LYD OMR TND`,
  4: `CLF UYW`,
};

export function decimalsOf(currency) {
  const found = Object.entries(CURRENCIES_BY_DECIMALS).find(([, codes]) =>
    codes.includes(currency),
  );
  return found ? Number(found[0]) : 2;
}
