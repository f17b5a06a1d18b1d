// Libraries that are needed only for a kubeconfig's auth provider, a SOCKS proxy, or a directory of manifests.
export { JSONPath } from 'jsonpath-plus';
export { customFetch, discovery, refreshTokenGrant } from 'openid-client';
export { SocksClient } from 'socks';
export { SocksProxyAgent } from 'socks-proxy-agent';
export { glob } from 'tinyglobby';
