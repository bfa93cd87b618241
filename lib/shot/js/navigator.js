/* Runs in a worker before its own script. Chromium's overrides reach only part of its `navigator`.
 */
(/**
    @param {{userAgent?: string, platform?: string, language?: string, hints?: Record<string,
        any>}} given
  */
 ({userAgent, platform, language, hints}) => {
     /** @type {(object: object, values: object) => void} */
     function define(object, values) {
         for (const [name, value] of Object.entries(values))
             if (value !== null && value !== undefined)
                 Object.defineProperty(Object.getPrototypeOf(object), name, {get: () => value});
     }

     const appVersion = userAgent?.slice(userAgent.indexOf('/') + 1);
     define(
         navigator, {userAgent, appVersion, platform, language, languages: language && [language]});

     const data = Reflect.get(navigator, 'userAgentData');
     if (!userAgent || !data) return;
     const brief = {
         brands: hints?.brands ?? [],
         mobile: hints?.mobile ?? false,
         platform: hints?.platform ?? ''
     };
     /** @type {Record<string, unknown>} */
     const more = {
         architecture: '',
         bitness: '',
         model: '',
         platformVersion: '',
         fullVersionList: [],
         ...hints,
         uaFullVersion: hints?.fullVersion ?? ''
     };
     define(data, {
         ...brief,
         toJSON: () => brief,
         getHighEntropyValues: async (/** @type {string[]} */ names) => ({
             ...brief,
             ...Object.fromEntries(
                 names.filter(name => more[name] !== undefined).map(name => [name, more[name]]))
         })
     });
 })
