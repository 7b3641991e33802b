# Untested: no Docker engine was at hand when this was written.
# The image holds Convoke. Mount a project at /project, or build on this image and copy one in.

FROM node:22-bookworm AS build
WORKDIR /convoke
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
COPY --from=build /convoke/package.json /convoke/package.json
COPY --from=build /convoke/node_modules /convoke/node_modules
COPY --from=build /convoke/dist /convoke/dist
COPY --from=build /convoke/src/lazy.cjs /convoke/src/lazy.cjs
COPY --from=build /convoke/templates /convoke/templates
RUN ln -s /convoke/dist/cli/main.js /usr/local/bin/convoke && install -d -o node -g node /project
ENV NODE_ENV=production
USER node
WORKDIR /project
EXPOSE 4400
ENTRYPOINT ["convoke"]
CMD ["serve", "--host", "0.0.0.0"]
