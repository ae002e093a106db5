// @ts-nocheck
// Lets the page run on a server without `expect`, ETags and roles. It goes once the server has them.
{
  const real = fetch;
  const json = (body, status = 200) => Response.json(body, { status, headers: { etag: '"0"' } });
  window.fetch = async (address, request = {}) => {
    const url = new URL(address, location);
    if (!url.pathname.startsWith("/v1/")) return real(address, request);
    if (/hold-shelf|reports\/categories/.test(url.pathname)) return json({ items: [] });
    const isSession = url.pathname === "/v1/sessions/current";
    for (const name of ["sort", "category"]) url.searchParams.delete(name);
    if (typeof request.body === "string") {
      const { expect: _, ...body } = JSON.parse(request.body);
      if (body.override) body.override = true;
      request.body = JSON.stringify(body);
    }
    const response = await real(isSession ? "/v1/policy" : url, request);
    if (response.status === 204) return response;
    const body = await response.json();
    if (body.can_override) body.objections = [{ code: body.code, detail: body.detail }];
    if (body.currency) {
      const format = new Intl.NumberFormat("en", { style: "currency", currency: body.currency });
      body.currency_decimals = format.resolvedOptions().maximumFractionDigits;
    }
    return json(isSession && response.ok ? { name: "", role: "admin" } : body, response.status);
  };
}
