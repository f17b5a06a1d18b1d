// Libraries that the Kubernetes client needs only for auth providers and SOCKS proxies.
export { JSONPath } from 'jsonpath-plus';
export { customFetch, discovery, refreshTokenGrant } from 'openid-client';
export { SocksClient } from 'socks';
export { SocksProxyAgent } from 'socks-proxy-agent';
